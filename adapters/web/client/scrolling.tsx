import type { VNode } from "preact";
import type { Parent } from "../../export/report/html/parts.js";

/** A box that scrolls by itself. */
export function Scrolling({ label, children }: { label: string } & Parent): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section class="scrolling" tabIndex={0} aria-label={label}>
      {children}
    </section>
  );
}
