import { render } from 'preact';

import { takeTokenFromLink } from './api/signInLink';
import { App } from './shell/App';
import { applyTheme } from './state/theme';

takeTokenFromLink();
addEventListener('hashchange', takeTokenFromLink);
applyTheme();
render(<App />, document.getElementById('app') as HTMLElement);
