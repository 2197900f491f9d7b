// Made-up secrets in the places where people put them. The values are generated, so no file holds one.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

const pick = (bytes, letters, length) =>
  Array.from(bytes.subarray(0, length), (byte) => letters[byte % letters.length]).join("");
const ALNUM = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const WORDS = ["maple", "otter", "cobalt", "violin", "tundra", "pepper", "walnut", "harbor", "quartz"];
const words = (bytes, count) => Array.from(bytes.subarray(0, count), (byte) => WORDS[byte % WORDS.length]);
const capital = (word) => word[0].toUpperCase() + word.slice(1);

const VALUES = {
  word: (bytes) => words(bytes, 2).join(""),
  capitals: (bytes) => words(bytes, 2).map(capital).join(""),
  phrase: (bytes) => words(bytes, 4).join(" "),
  password: (bytes) => `${capital(words(bytes, 1)[0])}${bytes[1]}${pick(bytes.subarray(2), ALNUM, 4)}`,
  symbols: (bytes) =>
    `${pick(bytes, ALNUM, 5)}${pick(bytes.subarray(5), "!#%*^+", 2)}${bytes[7]}q${pick(bytes.subarray(8), ALNUM, 4)}`,
  key: (bytes) => pick(bytes, ALNUM, 32),
  hex: (bytes) => bytes.toString("hex", 0, 16),
  base64: (bytes) => bytes.toString("base64", 0, 32),
  uuid: (bytes) => bytes.toString("hex", 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
};

/** Each line of a file in test/fixtures/secrets, with a value for its «kind», a line end for ⏎ and a tab for \t. */
export function secretForms(name, seed = 0) {
  const lines = readFileSync(new URL(`../fixtures/secrets/${name}.txt`, import.meta.url), "utf8");
  return lines
    .trimEnd()
    .split("\n")
    .map((form) => {
      const [before, kind, after] = form.replaceAll("⏎", "\n").replaceAll("\\t", "\t").split(/[«»]/);
      const secret = VALUES[kind](createHash("sha512").update(`${seed}${form}`).digest());
      return { form, secret, text: before + secret + after };
    });
}

/** Whether six characters in a row of the secret are left. */
export function leaks(masked, secret) {
  return Array.from(secret.slice(5), (_, at) => secret.slice(at, at + 6)).some((part) =>
    masked.includes(part),
  );
}
