import { readFileStart } from "../../../journal/capsule/sniff.js";
import { type FileKind, writeDestination } from "../../system/destination.js";

/** Tells a report from a file that must not be replaced. */
const GENERATOR = '<meta name="generator" content="AgentDiff Journal"';

const REPORT_FILE: FileKind = {
  noun: "report",
  recognises: (path) => readFileStart(path).includes(GENERATOR),
  hint: "Choose another place with --output.",
};

/** Writes a page whole or not at all, and returns its absolute path. It replaces only a report or an empty file. */
export function writeReport(output: string, html: string): string {
  return writeDestination(REPORT_FILE, output, [Buffer.from(html)]);
}
