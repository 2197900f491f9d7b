import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Parent } from "../../export/report/html/parts.js";

/** The browser's own modal dialog, which holds the focus and gives it back. */
export function Dialog({ title, onClose, children }: { title: string; onClose: () => void } & Parent): VNode {
  const element = useRef<HTMLDialogElement>(null);
  useEffect(() => element.current?.showModal(), []);
  return (
    <dialog ref={element} aria-labelledby="dialog-title" onClose={onClose}>
      <h2 id="dialog-title">{title}</h2>
      {children}
    </dialog>
  );
}

export function closeDialog(): void {
  document.querySelector("dialog")?.close();
}
