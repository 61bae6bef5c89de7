import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';
import cliConfig from '../../electron/cli/vite.config.ts';

const suites = readdirSync(new URL('suites', import.meta.url)).map((name) => name.replace(/\.ts$/, ''));

export default defineConfig({
  root: fileURLToPath(new URL('.', import.meta.url)),
  publicDir: false,
  logLevel: 'warn',
  define: cliConfig.define,
  ssr: { noExternal: true },
  build: {
    ssr: true,
    target: 'node20',
    outDir: '../../build/gpu/kit/scripts',
    emptyOutDir: true,
    rolldownOptions: {
      input: {
        bench: 'bench/main.ts',
        ...Object.fromEntries(suites.map((name) => [`suites/${name}`, `suites/${name}.ts`])),
      },
    },
  },
});
