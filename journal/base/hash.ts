import { createHash, createHmac, hash } from "node:crypto";

export function sha256(bytes: string | Uint8Array): string {
  return hash("sha256", bytes, "hex");
}

export function sha256OfPieces(pieces: Iterable<string | Uint8Array>): string {
  const digest = createHash("sha256");
  for (const piece of pieces) digest.update(piece);
  return digest.digest("hex");
}

/** The address of sensitive content. Without the secret, it cannot be used to test guesses. */
export function keyedHash(secret: Uint8Array, digest: string): string {
  return createHmac("sha256", secret).update(digest).digest("hex");
}
