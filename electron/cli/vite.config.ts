import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';

export default defineConfig({
  root: fileURLToPath(new URL('../..', import.meta.url)),
  publicDir: false,
  ssr: { noExternal: true },
  build: {
    ssr: 'electron/cli/symscope.ts',
    target: 'node20',
    outDir: 'dist/cli',
    license: { fileName: 'licenses.md' },
  },
});
