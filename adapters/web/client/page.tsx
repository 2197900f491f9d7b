import { render, type VNode } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { type Address, addressOf, numberIn, type Screen, useAddress } from "./address.js";
import { type Connection, useConnection } from "./connection.js";
import { Shortcuts } from "./keyboard.js";
import { Blame } from "./screens/blame.js";
import { Compare } from "./screens/compare.js";
import { FileAtStep } from "./screens/file.js";
import { Home } from "./screens/home.js";
import { Run } from "./screens/run.js";
import { Search } from "./screens/search.js";
import { takeToken } from "./server.js";
import { Empty } from "./states.js";

const TABS: [Screen, string][] = [
  ["", "Runs"],
  ["search", "Search"],
  ["compare", "Compare"],
  ["blame", "Blame"],
];
const CONNECTIONS: Record<Connection, string> = {
  connecting: "Connecting",
  live: "Live",
  disconnected: "Disconnected",
  unauthorized: "Locked",
};

function Page(): VNode {
  const address = useAddress();
  const connection = useConnection();
  const { screen, params } = address;
  const tab = TABS.some(([name]) => name === screen) ? screen : "";
  return (
    <>
      <header class="bar">
        <a class="brand" href={addressOf("")}>
          <img src="/icon.svg" alt="" width="22" height="22" /> <span>AgentDiff Journal</span>
        </a>
        <nav aria-label="Screens">
          {TABS.map(([name, label]) => (
            <a
              href={addressOf(name, { project: params.project })}
              aria-current={name === tab ? "page" : undefined}
            >
              {label}
            </a>
          ))}
        </nav>
        <span class={`connection ${connection}`}>{CONNECTIONS[connection]}</span>
        <Shortcuts />
      </header>
      <main>
        {connection === "disconnected" && (
          <p class="banner review stopped" role="alert">
            <b>The server has stopped,</b> so this page no longer updates. Run <code>agentdiff ui</code>{" "}
            again, and open the address that it prints.
          </p>
        )}
        {connection === "unauthorized" ? (
          <Locked />
        ) : (
          <Current key={[screen, params.project, params.run].join()} {...address} />
        )}
      </main>
    </>
  );
}

function Current({ screen, params }: Address): VNode {
  const error: unknown = useErrorBoundary()[0];
  useEffect(() => scrollTo(0, 0), []);
  const { project, run = "", path = "", text = "" } = params;
  const [prompt, step] = [numberIn(params.prompt), numberIn(params.step)];
  if (error)
    return (
      <Dead title="This screen could not be drawn">
        {error instanceof Error ? error.message : "Reload the page."}
      </Dead>
    );
  if (screen === "") return <Home project={project} days={numberIn(params.days)} />;
  if (screen === "search") return <Search project={project} text={text} />;
  if (screen === "compare")
    return <Compare project={project} baseline={params.baseline} candidate={params.candidate} />;
  if (screen === "blame") return <Blame project={project} path={path} />;
  if (screen === "run" && project)
    return <Run {...{ project, run, prompt, step, text }} verdict={params.verdict} />;
  if (screen === "file" && project) return <FileAtStep {...{ project, run, step, path }} />;
  return <Dead title="There is nothing at this address">It may have been cut short when it was copied.</Dead>;
}

function Dead({ title, children }: { title: string; children: string }): VNode {
  return (
    <div class="card state">
      <h1>{title}</h1>
      <p>{children}</p>
      <a href={addressOf("")}>All runs</a>
    </div>
  );
}

function Locked(): VNode {
  return (
    <>
      <h1 class="unseen">Locked</h1>
      <Empty title="This page needs its token">
        <p>
          Open the whole address that <code>agentdiff ui</code> printed in your terminal. Each start makes a
          new token.
        </p>
      </Empty>
    </>
  );
}

await takeToken();
render(<Page />, document.body);
