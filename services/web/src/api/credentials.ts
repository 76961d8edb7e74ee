import { navigate } from '../state/router';
import { Store, savedStore } from '../state/store';

export const token = savedStore('token');

/** The workspace chosen by a token that reaches several. Empty means the token's default. */
export const workspace = savedStore('workspace');

/** Why the user is at the sign-in page, if they did not ask to be. */
export const signOutReason = new Store('');

export function signIn(secret: string): void {
  if (secret !== token.value) {
    workspace.set('');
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

/** Signs in with `#token=…`, and takes it out of the address bar and the tab's history. */
export function takeTokenFromLink(): void {
  const secret = new URLSearchParams(location.hash.slice(1)).get('token');
  if (secret !== null) {
    navigate(location.pathname + location.search, { replace: true });
    if (looksLikeToken(secret)) {
      signIn(secret);
    }
  }
}
