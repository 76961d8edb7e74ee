import { useCatalog } from '../state/catalog';
import { SectionNav } from '../ui/SectionNav';
import { useTitle } from '../ui/hooks';
import { PluginViews } from './PluginViews';
import { Profiles } from './Profiles';
import { Repositories } from './Repositories';
import { Tokens } from './Tokens';
import { Workflows } from './Workflows';

const SECTIONS = [
  { path: 'workflows', name: 'Workflows', needs: 'list_workflows', Content: Workflows },
  { path: 'repositories', name: 'Repositories', needs: 'list_repositories', Content: Repositories },
  { path: 'agents', name: 'Agents', needs: 'list_agent_profiles', Content: Profiles },
  { path: 'tokens', name: 'Tokens', needs: 'list_tokens', Content: Tokens },
  { path: 'views', name: 'Plugin views', needs: 'list_plugin_views', Content: PluginViews },
] as const;

export function SettingsPage({ section }: { section: string }) {
  const { can } = useCatalog();
  const offered = SECTIONS.filter(({ needs }) => can(needs));
  const current = offered.find(({ path }) => path === section) ?? SECTIONS[0];
  useTitle(current.name);
  return (
    <main class="settings">
      <SectionNav label="Settings" root="/settings" sections={offered} currentPath={current.path} />
      <div class="page" tabIndex={0}>
        <current.Content />
      </div>
    </main>
  );
}
