import { looksLikeToken, signIn, signOut, signOutReason } from '../api/credentials';
import { useStore } from '../state/store';
import { Button } from '../ui/Button';
import { Form, TextField, type Values } from '../ui/Form';
import { Logo } from '../ui/Icon';
import { Note } from '../ui/Note';
import { useTitle } from '../ui/hooks';

function submit(values: Values) {
  const secret = values
    .text('token')
    .trim()
    .replace(/^.*#token=/, '');
  if (looksLikeToken(secret)) {
    signIn(secret);
  } else {
    signOut('That is neither a token nor a sign-in link.');
  }
}

export function SignIn() {
  const reason = useStore(signOutReason);
  useTitle('Sign in');
  return (
    <main class="centred">
      <div class="sign-in stack">
        <Logo />
        <h1>Sign in to Slipway</h1>
        <p class="muted">
          Open the link that <code>slipway up</code> printed, or paste it here. For a token of your
          own, ask an admin of your workspace.
        </p>
        {reason && <Note>{reason}</Note>}
        <Form onSubmit={submit}>
          <TextField
            label="Token or sign-in link"
            name="token"
            type="password"
            required
            autofocus
          />
          <Button type="submit" look="primary">
            Sign in
          </Button>
        </Form>
      </div>
    </main>
  );
}
