import type { Argument, Command, Option } from "commander";

/** Where on a command line the cursor stands. */
export interface Position {
  command: Command;
  /** The flag or argument whose value would come next. */
  slot: Option | Argument | undefined;
  /** How many arguments the command has so far. */
  operands: number;
  takesFlags: boolean;
  /** The values of the flags so far, by name. */
  values: Map<string, string>;
}

/** Walks the finished words of a line as the parser would, but accepts a line that is wrong. */
export function positionAfter(program: Command, words: readonly string[]): Position {
  const values = new Map<string, string>();
  let command = program;
  let operands = 0;
  let takesFlags = true;
  let pending: Option | undefined;
  for (const word of words) {
    if (pending) {
      // Bash hands over "--flag=value" as three words.
      if (word === "=") continue;
      values.set(pending.name(), word);
      pending = undefined;
    } else if (takesFlags && word === "--") takesFlags = false;
    else if (takesFlags && /^-./.test(word)) {
      const [flag, ...value] = word.split("=");
      const option = command.options.find(({ long, short }) => flag === long || flag === short);
      if (option && value.length > 0) values.set(option.name(), value.join("="));
      else if (option?.required) pending = option;
    } else {
      const subcommand = command.commands.find((candidate) => candidate.name() === word);
      if (subcommand) command = subcommand;
      // The flags after a wrapped program's name are that program's.
      else if (argumentAt(command, operands++)?.name() === "argv") takesFlags = false;
    }
  }
  return { command, slot: pending ?? argumentAt(command, operands), operands, takesFlags, values };
}

function argumentAt({ registeredArguments }: Command, index: number): Argument | undefined {
  const last = registeredArguments.at(-1);
  return registeredArguments[index] ?? (last?.variadic ? last : undefined);
}
