import { brokenStreams } from '../api/events';
import { useCatalog } from '../state/catalog';
import { useAddress } from '../state/router';
import { useStore } from '../state/store';
import { Icon, Logo } from '../ui/Icon';
import { Link } from '../ui/Link';
import { AccountMenu } from './AccountMenu';

export function TopBar() {
  const { caller, can } = useCatalog();
  const { pathname } = useAddress();
  const offline = useStore(brokenStreams) > 0;
  const workspaceName = caller.workspace?.name;
  return (
    <header class="top-bar">
      <Link href="/" class="brand">
        <Logo />
        Slipway
      </Link>
      <span class="muted clip grow">{workspaceName === 'default' ? '' : workspaceName}</span>
      <span role="status">
        {offline && (
          <span class="pill tone-attention">
            <Icon name="spinner" />
            <span class="unless-tiny clip">Reconnecting</span>
          </span>
        )}
      </span>
      {can('list_queues') && (
        <Link
          href="/operations"
          class="button quiet"
          aria-label="Operations"
          aria-current={pathname.startsWith('/operations') && 'page'}
        >
          <Icon name="pulse" />
          <span class="wide-only">Operations</span>
        </Link>
      )}
      <Link
        href="/settings"
        class="button quiet square"
        aria-label="Settings"
        title="Settings"
        aria-current={pathname.startsWith('/settings') && 'page'}
      >
        <Icon name="settings" />
      </Link>
      <AccountMenu />
    </header>
  );
}
