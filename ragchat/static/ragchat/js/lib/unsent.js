// The tab's storage, which holds what a person has typed until the server has it.

export const UNSENT = "ragchat-unsent-";

export function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null; // Blocked or full. Asking works without it.
  }
}

export const forgetUnsent = () =>
  withStorage((storage) => {
    for (const key of Object.keys(storage)) if (key.startsWith(UNSENT)) storage.removeItem(key);
  });
