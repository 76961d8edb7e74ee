import { useState } from 'preact/hooks';

import { call, everyPage } from '../api/client';
import { signOut, workspace } from '../api/credentials';
import { useCatalog } from '../state/catalog';
import { navigate } from '../state/router';
import { theme } from '../state/theme';
import { Button } from '../ui/Button';
import { Dialog } from '../ui/Dialog';
import { SelectField } from '../ui/Form';
import { Menu } from '../ui/Menu';
import { useLoad, useShortcut } from '../ui/hooks';
import { inWords } from '../ui/wording';

const THEMES = [
  { id: 'light', name: 'Light' },
  { id: 'dark', name: 'Dark' },
];

const SHORTCUTS = [
  ['N', 'Create a task'],
  ['/', 'Search the board'],
  ['↑ ↓ ← →', 'Go from card to card'],
  ['Shift ← →', 'Move the card to another step'],
  ['Enter', 'Preview the card, or send a message'],
  ['O', 'Open the card'],
  ['Ctrl Enter', 'Submit a form'],
  ['Esc', 'Close a dialog'],
];

function WorkspaceChoice() {
  const { caller } = useCatalog();
  const { data } = useLoad(() => everyPage((cursor) => call('list_workspaces', { cursor })), []);
  const choices = data?.flatMap((page) => page.workspaces) ?? [];
  if (choices.length < 2) {
    return null;
  }
  const choose = (id: string) => {
    navigate('/');
    workspace.set(id);
  };
  return (
    <SelectField
      label="Workspace"
      choices={choices}
      initial={caller.workspace?.id}
      onChoose={choose}
    />
  );
}

export function AccountMenu() {
  const { caller } = useCatalog();
  const [helping, setHelping] = useState(false);
  useShortcut('?', () => setHelping(true));
  return (
    <>
      <Menu label="Account" icon="user">
        <div class="menu-section stack">
          <p>
            <strong>{caller.name}</strong>
            <br />
            <span class="muted">
              {inWords(caller.role)} in {caller.workspace?.name}
            </span>
          </p>
          <WorkspaceChoice />
          <SelectField
            label="Theme"
            choices={THEMES}
            none="Same as the system"
            initial={theme.value}
            onChoose={(id) => theme.set(id)}
          />
        </div>
        <Button look="quiet" onClick={() => setHelping(true)}>
          Keyboard shortcuts
        </Button>
        <Button look="quiet" onClick={() => signOut()}>
          Sign out
        </Button>
      </Menu>
      {helping && (
        <Dialog label="Keyboard shortcuts" onClose={() => setHelping(false)}>
          <dl class="facts">
            {SHORTCUTS.map(([keys, effect]) => (
              <>
                <dt>
                  <kbd>{keys}</kbd>
                </dt>
                <dd>{effect}</dd>
              </>
            ))}
          </dl>
        </Dialog>
      )}
    </>
  );
}
