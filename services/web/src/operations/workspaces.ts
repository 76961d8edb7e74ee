import type { Workspace } from '@schema';

import { call, everyPage } from '../api/client';
import { useLoad } from '../ui/hooks';

export function useWorkspaces(): Workspace[] {
  const { data } = useLoad(() => everyPage((cursor) => call('list_workspaces', { cursor })), []);
  return data?.flatMap((page) => page.workspaces) ?? [];
}
