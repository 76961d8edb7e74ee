import { Icon } from './Icon';
import { Link } from './Link';

interface Props {
  label: string;
  /** The address under which each section has its `path`. */
  root: string;
  sections: readonly { path: string; name: string }[];
  currentPath: string;
}

export function SectionNav({ label, root, sections, currentPath }: Props) {
  return (
    <nav aria-label={label}>
      <Link href="/" class="button quiet">
        <Icon name="back" />
        Board
      </Link>
      {sections.map(({ path, name }) => (
        <Link
          key={path}
          href={`${root}/${path}`}
          class="button quiet"
          aria-current={path === currentPath && 'page'}
        >
          {name}
        </Link>
      ))}
    </nav>
  );
}
