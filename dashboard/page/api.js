// Talking to the server. Addresses are relative, so the page also works under a proxy's path.

const PATIENCE_MS = 15000;

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function address(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  return `api/${path}?${new URLSearchParams(given)}`;
}

export const eventPath = (id) => `events/${encodeURIComponent(id)}`;

export async function ask(path, parameters, request = {}) {
  let response, answer;
  try {
    response = await fetch(address(path, parameters), { ...request, signal: AbortSignal.timeout(PATIENCE_MS) });
    answer = response.status === 204 ? null : await response.json();
  } catch {
    throw new ApiError(0, "the server does not answer");
  }
  if (!response.ok) throw new ApiError(response.status, answer.error);
  return answer;
}

/** One call at a time, and one more if any came meanwhile: answers never overtake each other or pile up. */
export function inTurn(work) {
  let running = null;
  let wanted = false;
  async function run() {
    await null; // calls that come together share one turn
    try {
      while (wanted) {
        wanted = false;
        await work();
      }
    } finally {
      running = null;
    }
  }
  return () => {
    wanted = true;
    return (running ??= run());
  };
}
