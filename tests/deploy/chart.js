import { parseAllDocuments } from 'yaml';

import { PROJECT_DIR, run } from '../support/index.js';
import './tools.js';

export const LEAST = { 'image.repository': 'registry.invalid/slipway', secret: 'secrets' };
/** Takes every branch of the templates. */
export const MOST = {
  ...LEAST,
  'image.pullSecrets[0]': 'pull',
  secretHasGithubToken: true,
  credentialsSecret: 'credentials',
  databaseTlsSecret: 'authority',
  restored: 'first',
  'settings.SLIPWAY_LEASE_S': 30,
  'gateway.podAnnotations.note': 'a: b',
  'gateway.nodeSelector.zone': 'a',
  'launchers.large.labels[0]': 'large',
  'launchers.large.storage.className': 'fast',
  'launchers.large.envFrom[0].secretRef.name': 'agent-keys',
  'launchers.large.env[0].name': 'TZ',
  'launchers.large.env[0].value': 'UTC',
  'ingress.host': 'slipway.invalid',
  'ingress.className': 'any',
  'ingress.tlsSecret': 'certificate',
  'networkPolicy.launcherEgress[0].ports[0].port': 3000,
  'networkPolicy.metricsFrom[0].namespaceSelector.matchLabels.role': 'monitoring',
};

export function helm(args, values) {
  const flags = Object.entries(values).map(([name, value]) => `--set=${name}=${value}`);
  return run('helm', [...args, 'deploy/helm/slipway', ...flags], { cwd: PROJECT_DIR });
}

/** The objects of a release named slipway. */
export async function render(values) {
  const { status, stdout, output } = await helm(['template', 'slipway'], values);
  if (status !== 0) {
    throw new Error(output);
  }
  return parseAllDocuments(stdout).map((document) => document.toJS());
}
