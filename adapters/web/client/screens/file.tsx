import type { VNode } from "preact";
import { capitalize, many } from "../../../export/report/html/format.js";
import { LinksContext, Numbered } from "../../../export/report/html/links.js";
import { Name, Note } from "../../../export/report/html/parts.js";
import type { RunAddress } from "../../projects.js";
import type { FileScreen } from "../../screens/file.js";
import { addressOf, amend } from "../address.js";
import { Answered, Empty, useTitle } from "../states.js";
import { useQuery } from "../use-query.js";
import { Listing } from "./listing.js";

const REST_MS = 1000;

interface Place extends RunAddress {
  /** Without one, the run's end. */
  step: number | undefined;
  path: string;
}

/** Any file or folder, as it was after any step. */
export function FileAtStep(place: Place): VNode {
  const { project, run, step, path } = place;
  useTitle(path || "Files");
  const names = path.split("/").filter(Boolean);
  const answer = useQuery("file", place, REST_MS);
  return (
    <>
      <p class="elsewhere">
        <a href={addressOf("run", { project, run, step: step || undefined })}>← Back to the run</a>
        {answer.data?.kind === "file" && (
          <a href={addressOf("blame", { project, path })}>Blame it as it is now</a>
        )}
      </p>
      <h1 class="crumbs">
        <a href={addressOf("file", { ...place, path: "" })}>Files</a>
        {names.map((name, at) => [
          " / ",
          <a href={addressOf("file", { ...place, path: names.slice(0, at + 1).join("/") })}>{name}</a>,
        ])}
      </h1>
      <Answered answer={answer}>
        {(data) => [<Slider place={place} data={data} />, <Content place={place} data={data} />]}
      </Answered>
    </>
  );
}

interface Shown {
  place: Place;
  data: FileScreen;
}

function Slider({ place, data: { steps, step: shown, changedIn } }: Shown): VNode {
  const { step = steps + 1 } = place;
  const label = step > steps ? "At the end" : step === 0 ? "At the start" : `After step ${step}`;
  const choose = (chosen: number): void =>
    amend("file", { ...place, step: chosen > steps ? undefined : chosen });
  const links = {
    prompt: () => undefined,
    file: () => undefined,
    step: (to: number) => addressOf("file", { ...place, step: to }),
  };
  return (
    <div class="card slider">
      <label>
        <b>{label}</b>
        <input
          type="range"
          min={0}
          max={steps + 1}
          value={step}
          aria-valuetext={label}
          onInput={({ currentTarget }) => choose(currentTarget.valueAsNumber)}
        />
      </label>
      <p class="note">
        <span>{shown && [`Prompt ${shown.prompt} · ${shown.tool} `, <code>{shown.gist}</code>]}</span>
        <LinksContext.Provider value={links}>
          <span>{changedIn.length > 0 && ["Changed in ", <Numbered noun="step" numbers={changedIn} />]}</span>
        </LinksContext.Provider>
      </p>
    </div>
  );
}

function Content({ place, data: { kind, lines, entries, omitted, cut } }: Shown): VNode {
  if (kind === "absent")
    return (
      <Empty title="It did not exist then">
        <p>Move the slider to another step.</p>
      </Empty>
    );
  if (omitted)
    return (
      <Empty title={capitalize(omitted)}>
        <p>
          In a terminal, <code>agentdiff show</code> gives a stored file's exact bytes.
        </p>
      </Empty>
    );
  return (
    <>
      {lines.length + entries.length === 0 && <p class="card state note">It was empty.</p>}
      {lines.length > 0 && (
        <div class="card">
          <Listing lines={lines} />
        </div>
      )}
      {entries.length > 0 && (
        <ul class="card runs">
          {entries.map(({ path, name }) => (
            <li key={path}>
              <a href={addressOf("file", { ...place, path })}>
                <Name of={name} />
              </a>
            </li>
          ))}
        </ul>
      )}
      {cut > 0 && <Note>{many(cut, "more line is", "more lines are")} left out.</Note>}
    </>
  );
}
