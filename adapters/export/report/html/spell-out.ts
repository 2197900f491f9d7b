// Preact keeps strings from becoming markup. This hook also spells out control characters and the marks that reorder
// text, in every element, so that no component can forget to.
import { type ComponentChildren, options } from "preact";
import { escapeBlock } from "../../../../journal/base/text.js";

const next = options.vnode?.bind(options);
options.vnode = (node) => {
  if (node.props.children) node.props.children = spelledOut(node.props.children);
  next?.(node);
};

function spelledOut(children: ComponentChildren): ComponentChildren {
  if (typeof children === "string") return escapeBlock(children);
  return Array.isArray(children) ? children.map(spelledOut) : children;
}
