import type { Caller } from '@schema';

import { signIn } from '../api/credentials';
import { linkOffer } from '../api/signInLink';
import { useStore } from '../state/store';
import { Button } from '../ui/Button';
import { Dialog } from '../ui/Dialog';
import { ProblemNote } from '../ui/Note';
import { inWords } from '../ui/wording';

function Identity({ caller }: { caller: Caller }) {
  return (
    <dd>
      <strong>{caller.name}</strong> ({inWords(caller.role)} in {caller.workspace?.name})
    </dd>
  );
}

/** What became of a sign-in link that was opened while another token was saved. */
export function LinkDialog() {
  const offer = useStore(linkOffer);
  const close = () => linkOffer.set(undefined);
  if (!offer) {
    return null;
  }
  if ('problem' in offer) {
    return (
      <Dialog label="That sign-in link was not used" onClose={close}>
        <ProblemNote problem={offer.problem} />
      </Dialog>
    );
  }
  const accept = () => {
    close();
    signIn(offer.secret);
  };
  return (
    <Dialog label="Sign in as someone else?" onClose={close}>
      <dl class="facts">
        <dt>You are</dt>
        <Identity caller={offer.current} />
        <dt>The link is for</dt>
        <Identity caller={offer.offered} />
      </dl>
      <p class="muted">Switching makes this browser forget your token and your drafts.</p>
      <div class="actions">
        <Button look="primary" onClick={close}>
          Keep my sign-in
        </Button>
        <Button onClick={accept}>Switch</Button>
      </div>
    </Dialog>
  );
}
