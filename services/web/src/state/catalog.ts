import type { AgentProfile, Caller, Operations, PluginView, Repository, Workflow } from '@schema';
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';

import { call, everyPage } from '../api/client';

/** Who is signed in, and what their workspace holds apart from tasks. */
export interface Catalog {
  caller: Caller;
  workflows: Workflow[];
  repositories: Repository[];
  profiles: AgentProfile[];
  views: PluginView[];
}

export interface LiveCatalog extends Catalog {
  can: (operation: keyof Operations) => boolean;
  reload: () => void;
}

export const CatalogContext = createContext<LiveCatalog | undefined>(undefined);

export function useCatalog(): LiveCatalog {
  return useContext(CatalogContext) as LiveCatalog;
}

export async function loadCatalog(): Promise<Catalog> {
  const [caller, workflows, repositories, profiles, views] = await Promise.all([
    call('get_caller', {}),
    everyPage((cursor) => call('list_workflows', { cursor })),
    everyPage((cursor) => call('list_repositories', { cursor })),
    everyPage((cursor) => call('list_agent_profiles', { cursor })),
    everyPage((cursor) => call('list_plugin_views', { cursor })),
  ]);
  return {
    caller,
    workflows: workflows.flatMap((page) => page.workflows),
    repositories: repositories.flatMap((page) => page.repositories),
    profiles: profiles.flatMap((page) => page.agent_profiles),
    views: views.flatMap((page) => page.plugin_views),
  };
}

export function byId<T extends { id: string }>(items: T[], id?: string): T | undefined {
  return items.find((item) => item.id === id);
}
