// What stands in for content that is not there. Each says what to do next.
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Parent } from "../../export/report/html/parts.js";
import { addressOf } from "./address.js";
import { announceChange } from "./connection.js";
import type { Answer } from "./use-query.js";

export function Empty({ title, children }: { title: string } & Parent): VNode {
  return (
    <div class="card state">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading(): VNode {
  return (
    <div class="loading" role="status">
      <span class="unseen">Loading</span>
      <i />
      <i />
      <i />
    </div>
  );
}

interface AnsweredProps<Data> {
  answer: Answer<Data>;
  children: (data: Data) => ComponentChildren;
}

/** Shows a query's data, or that it is on its way, or why it is not. */
export function Answered<Data>({ answer: { data, failure, isStale }, children }: AnsweredProps<Data>): VNode {
  if (!failure) return data ? <div aria-busy={isStale}>{children(data)}</div> : <Loading />;
  return (
    <div class="card state" role="alert">
      <h1>{failure.message}</h1>
      <p>{failure.hint}</p>
      <p class="buttons">
        <button type="button" onClick={() => announceChange("")}>
          Try again
        </button>
        <a href={addressOf("")}>All runs</a>
      </p>
    </div>
  );
}

export function useTitle(title: string | undefined): void {
  useEffect(() => {
    document.title = title ? `${title} · AgentDiff Journal` : "AgentDiff Journal";
  }, [title]);
}
