import type { ComponentChildren, VNode } from "preact";
import { shorten } from "../../../../journal/base/text.js";
import type { ChangedPath, NewSurface } from "../../../../projections/rundiff/report.js";
import type { ComparisonView, PathRow, SideView } from "../comparison-view.js";
import { CallRows, Pair, Rows } from "./call-rows.js";
import { formatCount, tokens } from "./format.js";
import { Link } from "./links.js";
import { Verdict } from "./overview.js";
import { Badge, bounded, Facts, FindingLists, Name, Note, type Parent, Tag, Text } from "./parts.js";
import { Score } from "./score.js";

const MOST_PATHS = 1000;
const MOST_SURFACE = 12;
const STEPS_WIDTH = 60;

interface ComparisonProps {
  view: ComparisonView;
  linkTo?: (side: "baseline" | "candidate") => string;
}

export function ComparisonOfRuns({ view, linkTo }: ComparisonProps): VNode {
  const { baseline, candidate, surface, paths } = view;
  const answer = ({ answer: text }: SideView): VNode => (text ? <Text of={text} /> : <Note>No answer.</Note>);
  return (
    <div class="comparison">
      <section class="card outcome" aria-label="Comparison">
        <Verdict {...view.headline} />
        <div class="sides">
          <Side name="Baseline" href={linkTo?.("baseline")} {...baseline} />
          <Side name="Candidate" href={linkTo?.("candidate")} {...candidate} />
        </div>
      </section>
      <FindingLists lists={view.findings} />
      {surface.length > 0 && (
        <Part title="New in the candidate" subtitle="What no baseline touched">
          <ul class="surface">{surface.map((kind) => bounded(kind, surfaceRow, MOST_SURFACE))}</ul>
        </Part>
      )}
      {view.rows.length > 0 && (
        <Part title="Tool calls" subtitle={`${formatCount(view.matched)} matched`}>
          <CallRows {...view} />
        </Part>
      )}
      {paths && (
        <Part title="Files" subtitle="Where the effects differ">
          {paths.length > 0 ? (
            <Rows>{bounded(paths, pathRow, MOST_PATHS)}</Rows>
          ) : (
            <Note>No file was changed differently.</Note>
          )}
        </Part>
      )}
      {(baseline.answer ?? candidate.answer) && (
        <Part title="Final answer" subtitle={view.likeness}>
          <Pair baseline={answer(baseline)} candidate={answer(candidate)} />
        </Part>
      )}
      <Note>{view.caveat}</Note>
    </div>
  );
}

function Part({ title, subtitle, children }: { title: string; subtitle: string } & Parent): VNode {
  return (
    <section>
      <h2>
        {title} <small>{subtitle}</small>
      </h2>
      <div class="card">{children}</div>
    </section>
  );
}

function Side({
  name,
  href,
  source,
  stats,
  outcome,
}: { name: string; href: string | undefined } & SideView): VNode {
  const values = {
    Status: outcome?.status,
    Changes: outcome && formatCount(outcome.changes),
    "Tool calls": formatCount(stats.calls),
    Turns: formatCount(stats.turns),
    Tokens: tokens(stats.tokens),
  };
  return (
    <div>
      <h3>
        {name} {outcome && <Badge action={outcome.safety_outcome} />}
      </h3>
      <Link href={href}>
        <Name of={source} />
      </Link>
      <Facts values={values} />
      {outcome && <Score {...outcome.blast_radius} />}
    </div>
  );
}

function surfaceRow({ kind, value, calls, risk_note }: NewSurface): VNode {
  return (
    <li>
      <Tag>{kind}</Tag>{" "}
      <span>
        <Name of={value} />{" "}
        <small>
          {shorten(`step ${calls.map((index) => index + 1).join(", ")}`, STEPS_WIDTH)} · {risk_note}
        </small>
      </span>
    </li>
  );
}

function pathRow({ baseline, candidate, rewritten }: PathRow): VNode {
  const cell = (change: ChangedPath | undefined): ComponentChildren =>
    change ? (
      <>
        <Name of={change.path} /> <small>{change.change_type}</small> <Badge action={change.decision} />
      </>
    ) : (
      <small>Not changed</small>
    );
  const name = rewritten !== undefined && <Name of={rewritten} />;
  return (
    <li>
      <Pair
        baseline={name || cell(baseline)}
        candidate={name ? [name, <small> ends with other content</small>] : cell(candidate)}
      />
    </li>
  );
}
