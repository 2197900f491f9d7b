import type { Root, RootContent } from "hast";
import { common, createLowlight } from "lowlight";
import type { Token } from "../views.js";

/** The grammars are regular expressions, which take long on minified code. */
const LONGEST_LINE = 1000;
const LONGEST_TEXT = 300_000;
const ALIASES = { xml: ["vue", "svelte", "htm"], bash: ["bashrc", "zshrc"], ruby: ["gemfile", "rakefile"] };

/** Five colours, by the highlighter's scopes. */
const COLOURS = {
  key: "keyword doctag template-tag selector-tag name bullet",
  str: "string regexp link code",
  val: "number literal symbol built_in type variable meta",
  def: "title section attr attribute selector-class selector-id",
  rem: "comment quote",
  "": "subst",
};
const COLOUR_OF = new Map<unknown, string>(
  Object.entries(COLOURS).flatMap(([colour, scopes]) =>
    scopes.split(" ").map((scope) => [`hljs-${scope}`, colour]),
  ),
);

const lowlight = createLowlight(common);
lowlight.registerAlias(ALIASES);

/** Splits consecutive lines of a file into tokens, by the grammar that its name suggests. */
export function tokenize(path: string, lines: readonly string[]): Token[][] {
  const language = path.toLowerCase().split(/[./]/).at(-1) ?? "";
  const text = lines.join("\n");
  const isPlain =
    !lowlight.registered(language) ||
    text.length > LONGEST_TEXT ||
    lines.some((line) => line.length > LONGEST_LINE || line.includes("\n"));
  if (isPlain) return lines.map((line) => [{ text: line, classes: "" }]);
  const tokens: Token[][] = lines.map(() => []);
  let row = 0;
  const visit = (node: Root | RootContent, classes: string): void => {
    if (node.type === "text") {
      for (const [index, part] of node.value.split("\n").entries()) {
        if (index > 0) row++;
        if (part) tokens[row]?.push({ text: part, classes });
      }
    } else if ("children" in node) {
      const [scope] = node.type === "element" ? [node.properties.className].flat() : [];
      for (const child of node.children) visit(child, COLOUR_OF.get(scope) ?? classes);
    }
  };
  visit(lowlight.highlight(language, text), "");
  return tokens;
}
