/** Gathers the licences of what the bundle carries, from where each part was installed. */
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { toolkitFolders } from '../../core/platform/cuda.ts';
import { fromRoot, outputOf } from '../run.ts';
import { sourceFiles } from '../source-files.ts';

export interface Notice {
  title: string;
  /** The first of these that exists is quoted. */
  licenceFiles: string[];
  /** Where the terms are published, for a machine that has no copy. */
  published: string;
}

export function nodeNotice(): Notice {
  const prefix = dirname(dirname(realpathSync(process.execPath)));
  return {
    title: `Node.js ${process.versions.node} (lib/node)`,
    licenceFiles: [join(prefix, 'LICENSE'), join(prefix, 'share/doc/nodejs/LICENSE')],
    published: 'https://github.com/nodejs/node/blob/main/LICENSE',
  };
}

export function cuptiNotice(): Notice {
  const licenceFiles = toolkitFolders().flatMap((root) =>
    ['EULA.txt', ...sourceFiles(['dist-info'], /cupti.*\/license\.txt$/i, root)].map((file) => join(root, file)),
  );
  return {
    title: 'NVIDIA CUPTI (lib/libcupti.so.*)',
    licenceFiles,
    published: 'https://docs.nvidia.com/cuda/eula/',
  };
}

export function addonApiNotice(): Notice {
  return {
    title: 'node-addon-api (in lib/symscope.node)',
    licenceFiles: [fromRoot('node_modules/node-addon-api/LICENSE.md')],
    published: 'https://github.com/nodejs/node-addon-api',
  };
}

export function libraryNotice(path: string): Notice {
  const name = basename(path);
  const owner = outputOf('dpkg-query', ['-S', `*/${name}`])?.split(':')[0];
  const source = owner && outputOf('dpkg-query', ['-W', `-f=\${source:Package} \${source:Version}`, owner]);
  return {
    title: `lib/${name}, unmodified and replaceable${source ? `, from the source package ${source}` : ''}`,
    licenceFiles: owner ? [`/usr/share/doc/${owner}/copyright`] : [],
    published: 'the distribution that this bundle was built on',
  };
}

/** Debian's copyright files name the long licences instead of quoting them. */
function referencedLicences(text: string): string[] {
  const paths = new Set(text.match(/\/usr\/share\/common-licenses\/[\w.-]*\w/g));
  return [...paths].filter((path) => existsSync(path));
}

function section(title: string, body: string): string {
  return `${'='.repeat(80)}\n${title}\n${'='.repeat(80)}\n\n${body.trim()}\n\n`;
}

export function noticesText(notices: Notice[]): string {
  const text = notices
    .map(({ title, licenceFiles, published }) => {
      const file = licenceFiles.find((path) => existsSync(path));
      if (!file) console.error(`No licence text was found for ${title}; the notice points to ${published}.`);
      return section(title, file ? readFileSync(file, 'utf8') : `For its terms, see ${published}`);
    })
    .join('');
  return (
    text +
    referencedLicences(text)
      .map((path) => section(path, readFileSync(path, 'utf8')))
      .join('')
  );
}
