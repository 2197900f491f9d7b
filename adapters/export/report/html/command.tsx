import type { VNode } from "preact";

/** A command to copy. A report offers these where the live page has buttons. */
export function Command({ label, command }: { label: string; command: string }): VNode {
  // A narrow screen would otherwise break a flag after its dashes.
  const parts = command
    .split(/(?<= )(--[a-z-]{1,16})(?= |$)/)
    .map((part, at) => (at % 2 ? <b>{part}</b> : part));
  return (
    <div class="command">
      <span>{label}</span> <code>{parts}</code>
      <button type="button" aria-label={`Copy: ${label}`}>
        Copy
      </button>
    </div>
  );
}
