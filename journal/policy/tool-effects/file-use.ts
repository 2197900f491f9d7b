/** The files that a command names. */
export interface FileUse {
  reads?: readonly string[];
  /** These are read too, and are relative to the folder in which the call began, whatever `cd` came before. */
  readsFromStart?: readonly string[];
  writes?: readonly string[];
  /** These are removed recursively. */
  removes?: readonly string[];
}
