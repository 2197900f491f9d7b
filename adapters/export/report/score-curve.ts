/** The steps after which the blast radius was another than before. */
export interface ScoreCurve {
  steps: number;
  turns: { step: number; score: number }[];
}

export function curveOf(steps: readonly { step: number; score: number }[]): ScoreCurve {
  const turns = steps.filter(({ score }, at) => score !== (steps[at - 1]?.score ?? 0));
  return { steps: steps.length, turns: turns.map(({ step, score }) => ({ step, score })) };
}
