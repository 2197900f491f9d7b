import { inspect } from "./identity.js";

type Handlers = Partial<Record<NodeJS.Signals, (signal: NodeJS.Signals) => void>>;

/** Keeps the signals that would end this process from doing so, until the returned function is called. */
export function shieldSignals(): () => void {
  const ignore = (): void => undefined;
  return listen({ SIGINT: ignore, SIGQUIT: ignore, SIGTERM: ignore, SIGHUP: ignore });
}

/** Makes signals to the wrapper act on the agent, until the returned function is called. */
export function relaySignals(agent: {
  send: (signal: NodeJS.Signals) => void;
  end: (signal: NodeJS.Signals) => void;
}): () => void {
  // The agent shares the wrapper's group, so a key press has reached it already. A second
  // Ctrl-C means "quit" to many agents, where the first only means "stop this step".
  const unlessTyped = (signal: NodeJS.Signals): void => {
    if (!inspect(process.pid)?.foreground) agent.send(signal);
  };
  return listen({
    SIGINT: unlessTyped,
    SIGQUIT: unlessTyped,
    SIGUSR1: agent.send,
    SIGUSR2: agent.send,
    SIGTERM: agent.end,
    SIGHUP: agent.end,
  });
}

function listen(handlers: Handlers): () => void {
  const entries = Object.entries(handlers);
  for (const [signal, handler] of entries) process.on(signal, handler);
  return () => {
    for (const [signal, handler] of entries) process.off(signal, handler);
  };
}
