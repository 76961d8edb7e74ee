// Any page can send the browser to a sign-in link, so a link never displaces a token that works.
import type { Caller, Problem } from '@schema';

import { navigate } from '../state/router';
import { Store } from '../state/store';
import { problemOf, send } from './client';
import { looksLikeToken, signIn, token } from './credentials';

type Offer = { secret: string; offered: Caller; current: Caller } | { problem: Problem };

/** A link that waits for the user's consent, or why it could not be used. */
export const linkOffer = new Store<Offer | undefined>(undefined);

async function callerOf(secret: string): Promise<Caller> {
  const response = await send('get_caller', { workspace_id: '' }, { secret });
  return (await response.json()) as Caller;
}

function unlessRefused(error: unknown): undefined {
  if (problemOf(error).status !== 401) {
    throw error;
  }
}

async function considerReplacement(secret: string) {
  const saved = token.value;
  try {
    const offered = await callerOf(secret);
    const current = await callerOf(saved).catch(unlessRefused);
    if (current) {
      linkOffer.set({ secret, offered, current });
    } else {
      signIn(secret);
    }
  } catch (error) {
    linkOffer.set({ problem: problemOf(error) });
  }
}

/** Acts on `#token=…`, and takes it out of the address bar and the tab's history. */
export function takeTokenFromLink(): void {
  const secret = new URLSearchParams(location.hash.slice(1)).get('token');
  if (secret === null) {
    return;
  }
  navigate(location.pathname + location.search, { replace: true });
  if (!looksLikeToken(secret) || secret === token.value) {
    return;
  }
  if (token.value) {
    void considerReplacement(secret);
  } else {
    signIn(secret);
  }
}
