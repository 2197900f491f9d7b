import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";

/** Where a run's parts are: anchors in a report, addresses in the live page. Undefined if a part is not shown. */
export interface Links {
  prompt(number: number): string | undefined;
  step(number: number): string | undefined;
  file(path: string): string | undefined;
}

const MOST_LINKS = 8;
const nowhere = (): undefined => undefined;

export const LinksContext = createContext<Links>({ prompt: nowhere, step: nowhere, file: nowhere });

export function Link({ href, children }: { href: string | undefined; children: ComponentChildren }): VNode {
  return href === undefined ? <span>{children}</span> : <a href={href}>{children}</a>;
}

/** Such as `step 2, step 5`. Of many, the last ones are named. */
export function Numbered({ noun, numbers }: { noun: "prompt" | "step"; numbers: readonly number[] }): VNode {
  const links = useContext(LinksContext);
  const earlier = numbers.length - MOST_LINKS;
  return (
    <>
      {numbers.slice(-MOST_LINKS).map((number, index) => (
        <>
          {index > 0 && ", "}
          <Link href={links[noun](number)}>{`${noun} ${number}`}</Link>
        </>
      ))}
      {earlier > 0 && ` and ${earlier} earlier`}
    </>
  );
}
