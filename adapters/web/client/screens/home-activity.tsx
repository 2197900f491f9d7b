import type { VNode } from "preact";
import { cost, formatCount, many } from "../../../export/report/html/format.js";
import type { Overview } from "../../../library/projects/overview.js";
import { formatDay } from "../time.js";

type Day = Overview["days"][number];

/** Activity and cost on each of the last `count` days. */
export function Activity({ days, count }: { days: readonly Day[]; count: number }): VNode {
  const known = new Map(days.map((day) => [new Date(`${day.day}T00:00`).toDateString(), day]));
  const period = Array.from({ length: count }, (_, at) => {
    const date = new Date();
    date.setDate(date.getDate() - count + at + 1);
    return { label: formatDay(date), day: known.get(date.toDateString()) };
  });
  const sum = (key: Exclude<keyof Day, "day">): number =>
    period.reduce((total, { day }) => total + (day?.[key] ?? 0), 0);
  const unpriced = sum("unpriced");
  const isPriced = period.some(({ day }) => typeof day?.cost_usd === "number");
  return (
    <div class="activity">
      <Chart
        title="Activity"
        total={many(sum("prompts"), "prompt")}
        remark={`${many(sum("steps"), "step")} · ${many(sum("changes"), "change")}`}
        bars={period.map(({ label, day }) => ({
          label,
          value: day?.prompts ?? 0,
          text: day
            ? `${many(day.prompts, "prompt")}, ${many(day.steps, "step")}, ${many(day.changes, "change")}`
            : "none",
        }))}
        format={formatCount}
      />
      <Chart
        title="Estimated cost"
        total={isPriced ? cost(sum("cost_usd")) : "Unknown"}
        remark={
          isPriced
            ? unpriced > 0 && "without runs whose cost is unknown"
            : "no run reported tokens with a known price"
        }
        bars={period.map(({ label, day }) => ({
          label,
          value: day?.cost_usd ?? 0,
          text: day ? cost(day.cost_usd) || "unknown" : "none",
        }))}
        format={cost}
      />
    </div>
  );
}

interface ChartProps {
  title: string;
  total: string;
  remark: string | false;
  bars: { label: string; value: number; text: string }[];
  format: (value: number) => string;
}

function Chart({ title, total, remark, bars, format }: ChartProps): VNode {
  const peak = Math.max(...bars.map(({ value }) => value));
  const slot = 100 / bars.length;
  const spoken = bars.flatMap(({ label, value, text }) => (value > 0 ? `${label}: ${text}` : []));
  return (
    <section class="card chart" aria-label={title}>
      <h3>{title}</h3>
      <p>
        <strong>{total}</strong> <small>{remark}</small>
      </p>
      <svg role="img" aria-label={`${title} by day. ${spoken.join("; ")}`}>
        {bars.map(({ label, value, text }, at) => {
          const height = value > 0 ? Math.max(5, (value / peak) * 100) : 2;
          return (
            <rect
              class={value > 0 ? undefined : "idle"}
              x={`${(at + 0.12) * slot}%`}
              width={`${slot * 0.76}%`}
              y={`${100 - height}%`}
              height={`${height}%`}
              rx="2"
            >
              <title>{`${label}: ${text}`}</title>
            </rect>
          );
        })}
      </svg>
      <p class="note">
        <span>{bars[0]?.label}</span> <span>{peak > 0 && `At most ${format(peak)} a day`}</span>{" "}
        <span>Today</span>
      </p>
    </section>
  );
}
