import { Store, savedStore, tabStore } from '../state/store';

export const token = savedStore('token');

/** The workspace chosen by a token that reaches several. Empty means the token's default. */
export const workspace = tabStore('workspace');

// The choice was the last token's, in whichever tab that was replaced.
token.subscribe(() => workspace.set(''));

/** Why the user is at the sign-in page, if they did not ask to be. */
export const signOutReason = new Store('');

export function signIn(secret: string): void {
  if (secret !== token.value) {
    token.set(secret);
  }
}

export function signOut(reason = ''): void {
  signOutReason.set(reason);
  token.set('');
}

/** A token is sent in a header, which holds nothing else than printable ASCII. */
export function looksLikeToken(text: string): boolean {
  return /^[!-~]+$/.test(text);
}
