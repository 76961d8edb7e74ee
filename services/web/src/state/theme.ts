import { savedStore } from './store';

/** "light", "dark", or empty to follow the system. */
export const theme = savedStore('theme');

export function applyTheme(): void {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const apply = () => {
    document.documentElement.dataset.theme = theme.value || (system.matches ? 'dark' : 'light');
  };
  system.addEventListener('change', apply);
  theme.subscribe(apply);
  apply();
}
