import "./spell-out.js";
import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";
import { escapeLine, shorten } from "../../../../journal/base/text.js";
import type { Action } from "../../../../journal/events/policy.js";
import type { Undone } from "../../../../journal/rollback/undone.js";
import type { Excerpt } from "../../../../projections/report/excerpt.js";
import type { Findings } from "../../../../projections/report/findings.js";
import { formatCount } from "./format.js";

export const VERDICTS: readonly Action[] = ["deny", "review", "allow"];
export const VERDICT_LABELS: Record<Action, string> = { deny: "Denied", review: "Review", allow: "Allowed" };

const MOST_ITEMS = 50;
const ITEM_WIDTH = 400;

export interface Parent {
  children?: ComponentChildren;
}

/** A verdict as a word and a sign, so that it never rests on colour. */
export function Badge({ action }: { action: Action }): VNode {
  return <span class={`badge ${action}`}>{VERDICT_LABELS[action]}</span>;
}

export function Tag({ children }: Parent): VNode {
  return <span class="tag">{children}</span>;
}

export function Note({ children }: Parent): VNode {
  return <p class="note">{children}</p>;
}

/** A path or another recorded name, in which even a line break is spelled out. */
export function Name({ of }: { of: string }): VNode {
  return <code>{escapeLine(of)}</code>;
}

interface StandingProps {
  undone: Undone | boolean;
  accepted: boolean;
  /** Other parts of the run are undone, so it needs saying that this one is not. */
  isContrast?: boolean | undefined;
}

/** Taking back a rollback is a redo. */
export const UndoWord = createContext<"Undo" | "Redo">("Undo");

/** What has become of some work since. */
export function Standing({ undone, accepted, isContrast }: StandingProps): VNode | null {
  const word = `${useContext(UndoWord)}ne`;
  if (undone === "all" || undone === true) return <span class="standing undone">{word}</span>;
  if (undone === "partly") return <span class="standing undone">Partly {word.toLowerCase()}</span>;
  if (accepted) return <span class="standing kept">Kept</span>;
  return isContrast ? <span class="standing">Standing</span> : null;
}

/** Labelled values in a row. One without a value is left out. */
export function Facts({ values }: { values: Record<string, ComponentChildren> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(values).map(
        ([label, value]) =>
          Boolean(value) && (
            <div key={label}>
              <dt>{label}</dt> <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Cut({ count }: { count: number | undefined }): VNode | null {
  return count ? <span class="cut">{formatCount(count)} characters left out</span> : null;
}

export function Text({ of: text }: { of: Excerpt | null }): VNode {
  if (!text) return <Note>This text has expired, or was not exported with the run.</Note>;
  if (text.head.trim() === "" && text.cut === 0) return <Note>Empty.</Note>;
  return (
    <div class="text">
      {text.head.replaceAll("\r\n", "\n")}
      <Cut count={text.cut} />
      {text.tail.replaceAll("\r\n", "\n")}
    </div>
  );
}

/** The first items of a list, and how many follow. */
export function bounded<Item>(
  items: readonly Item[],
  show: (item: Item) => VNode,
  most = MOST_ITEMS,
  total = items.length,
): ComponentChildren {
  const rest = total - Math.min(most, items.length);
  return [items.slice(0, most).map(show), rest > 0 && <li class="note">and {formatCount(rest)} more</li>];
}

export function FindingLists({ lists }: { lists: readonly Findings[] }): VNode | null {
  if (lists.length === 0) return null;
  return (
    <div class="card findings">
      {lists.map(({ title, items }) => (
        <div key={title}>
          <h2>{title}</h2>
          <ul>
            {bounded(items, (item) => (
              <li>{escapeLine(shorten(item, ITEM_WIDTH))}</li>
            ))}
          </ul>
        </div>
      ))}
    </div>
  );
}
