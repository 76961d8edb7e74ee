export function capitalise(text = ''): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** `rate_limited` becomes "Rate limited". */
export function inWords(name = ''): string {
  return capitalise(name.replaceAll('_', ' '));
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
}

export function shortId(id: string): string {
  return id.slice(-8);
}

/** Whether an address from a user, an agent or GitHub may become a link. */
export function isWebAddress(address = ''): boolean {
  return /^https?:\/\//i.test(address);
}
