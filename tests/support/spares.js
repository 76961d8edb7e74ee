// A launcher's spare agents and checkouts, as its metrics and its disk show them.
import fs from 'node:fs';
import path from 'node:path';

import { scrape, waitForSample } from './monitoring.js';
import { matches } from './wait.js';

/** Waits until `count` spares of a kind, `agent` or `checkout`, are ready. */
export function waitForSpares(api, kind, count) {
  return waitForSample(api, { name: 'slipway_spares', kind, value: count });
}

/** How many launches have had that outcome, `hit` or `miss`, as of the launcher's last report. */
export async function spareRequests(api, kind, outcome) {
  const pattern = { name: 'slipway_spare_requests_total', kind, outcome };
  return (await scrape(api)).find((sample) => matches(sample, pattern))?.value ?? 0;
}

/** The folder with the files of each spare checkout, on the launcher that made `checkout`. */
export function spareFolders(checkout) {
  const parent = path.resolve(checkout.path, '../../../../spares');
  const names = fs.existsSync(parent) ? fs.readdirSync(parent) : [];
  return names.map((name) => path.join(parent, name, 'files'));
}
