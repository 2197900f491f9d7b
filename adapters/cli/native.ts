// The build puts the programs' imports of the two native packages behind this, so that `--help`, `doctor` and
// `rundiff` on files work on a machine where a binary does not load.
import * as z from "zod";
import { JournalError } from "../../journal/base/errors.js";

/** What lmdb's Linux binaries are linked against. */
const LEAST_GLIBC = "2.34";

const reportSchema = z.object({ header: z.object({ glibcVersionRuntime: z.string() }) });

/** Loads a native package on first use. A failure is kept, since a second try would get a half-made module. */
export function onFirstUse<Package>(name: string, load: () => Package): () => Package {
  let loaded: Package | undefined;
  let failure: JournalError | undefined;
  return () => {
    if (failure) throw failure;
    try {
      loaded ??= load();
      return loaded;
    } catch (cause) {
      failure = loadFailure(name, cause);
      throw failure;
    }
  };
}

function loadFailure(name: string, cause: unknown): JournalError {
  const glibc = reportSchema.safeParse(process.report.getReport()).data?.header.glibcVersionRuntime;
  if (glibc && glibc.localeCompare(LEAST_GLIBC, "en", { numeric: true }) < 0)
    return new JournalError("store", `The store needs glibc ${LEAST_GLIBC}, and this system has ${glibc}.`, {
      hint: "Use a newer system or container, such as Debian 12, Ubuntu 22.04 or RHEL 9.",
      cause,
    });
  const platform = `${process.platform}-${process.arch}`;
  return new JournalError("store", `The binary of ${name} for ${platform} is missing or does not load.`, {
    hint: "Install again on this machine, without --omit=optional.",
    cause,
  });
}
