import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import type { BlastRadius } from "../../../../journal/events/score.js";
import type { ScoreCurve } from "../score-curve.js";
import { capitalize, formatCount } from "./format.js";
import { LinksContext, Numbered } from "./links.js";
import { Note } from "./parts.js";

const SHADES = 5;

/** The blast radius, by component. The content policy allows no inline style, so bars are drawn by attributes. */
export function Score({ score, raw_score, level, components }: BlastRadius): VNode {
  const scoring = components.filter(({ points }) => points > 0);
  const scale = 100 / Math.max(100, raw_score);
  const before = (index: number): number =>
    scoring.slice(0, index).reduce((sum, { points }) => sum + points, 0);
  return (
    <div class="score">
      <p>
        <b>Blast radius</b>{" "}
        <span>
          <strong>{score}</strong> / 100 · <b>{capitalize(level)}</b>
        </span>
      </p>
      <svg aria-hidden="true">
        {scoring.map(({ points }, index) => (
          <rect
            class={`shade-${index % SHADES}`}
            x={`${before(index) * scale}%`}
            width={`${points * scale}%`}
            height="100%"
          />
        ))}
      </svg>
      {scoring.length === 0 && <Note>Nothing adds to the score.</Note>}
      <ul>
        {scoring.map(({ name, count, weight, detail, points }, index) => (
          <li class={`shade-${index % SHADES}`}>
            <span title={`${name}: ${count} × ${weight}`}>{capitalize(detail)}</span>{" "}
            <b>+{formatCount(points)}</b>
          </li>
        ))}
      </ul>
      {raw_score > 100 && <Note>The points add up to {formatCount(raw_score)}. The score stops at 100.</Note>}
    </div>
  );
}

export function ScoreChart({ steps, turns }: ScoreCurve): VNode {
  const links = useContext(LinksContext);
  const x = (step: number): number => Number((((step - 0.5) / steps) * 100).toFixed(2));
  const line = `M0 100${turns.map(({ step, score }) => `H${x(step)}V${100 - score}`).join("")}H100`;
  const rises = turns.map(({ step, score }, at) => ({ step, by: score - (turns[at - 1]?.score ?? 0) }));
  const [steepest] = rises.sort((a, b) => b.by - a.by);
  return (
    <div class="curve">
      <p>
        <b>Over time</b>{" "}
        <small>
          {steepest
            ? [`Rose most, by ${steepest.by}, in `, <Numbered noun="step" numbers={[steepest.step]} />]
            : "It never rose"}
        </small>
      </p>
      <svg aria-hidden="true">
        {[0, 50, 100].map((y) => (
          <line x1="0" x2="100%" y1={`${y}%`} y2={`${y}%`} />
        ))}
        <svg aria-hidden="true" viewBox="0 0 100 100" preserveAspectRatio="none">
          <path class="area" d={`${line}V100Z`} />
          <path d={line} />
        </svg>
        {turns.map(({ step, score }) => (
          <a href={links.step(step)} tabindex={-1}>
            <circle cx={`${x(step)}%`} cy={`${100 - score}%`} r={turns.length > 20 ? 2 : 4}>
              <title>{`${score} after step ${step}`}</title>
            </circle>
          </a>
        ))}
      </svg>
      <p class="note">
        <span>Step 1</span> <span>Step {formatCount(steps)}</span>
      </p>
    </div>
  );
}
