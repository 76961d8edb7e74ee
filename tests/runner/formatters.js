import { npmProgram } from './sources.js';

const FORMATTERS = [
  {
    files: /\.(c|h|proto)$/,
    program: 'clang-format',
    check: ['--dry-run', '-Werror'],
    write: ['-i'],
  },
  {
    files: /\.(m?js|tsx?|css|html)$/,
    program: npmProgram('prettier'),
    check: ['--check'],
    write: ['--write'],
  },
];

/** The commands that `check` the format of these files, or `write` it. */
export function formatCommands(files, mode) {
  return FORMATTERS.flatMap((formatter) => {
    const chosen = files.filter((file) => formatter.files.test(file));
    return chosen.length > 0 ? [[formatter.program, ...formatter[mode], ...chosen]] : [];
  });
}
