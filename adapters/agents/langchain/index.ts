export { JournalCallbackHandler } from "./handler.js";
export { JournalRetriever, type MemoryOptions, memoryTools } from "./memory.js";
export { journalMiddleware, type MiddlewareOptions } from "./middleware.js";
export type { JournalOptions } from "./options.js";
