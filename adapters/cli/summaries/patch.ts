import { escapeBlock, type Paint, type Style } from "../../../journal/base/text.js";

const LINE_STYLES: Record<string, Style> = {
  "+": "green",
  "-": "red",
  "@": "cyan",
  d: "bold",
  "#": "yellow",
};

export function colouredPatch(lines: readonly string[], paint: Paint): string {
  // A carriage return that ends a line cannot overwrite anything, and a patch needs it.
  return lines
    .map((line) => {
      const ending = line.endsWith("\r") ? "\r" : "";
      const text = escapeBlock(line.slice(0, line.length - ending.length));
      const style = LINE_STYLES[line.charAt(0)];
      return (style ? paint(style, text) : text) + ending;
    })
    .join("\n");
}
