// Every request of the shift pages ends, so that a lost answer cannot leave a page waiting in silence.

const TIMEOUT_MS = 10000;

export const request = (address, options) => fetch(address, { signal: AbortSignal.timeout(TIMEOUT_MS), ...options });
