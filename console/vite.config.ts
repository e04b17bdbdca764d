import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  base: "./",
  build: {
    outDir: "../internal/server/console/dist",
    emptyOutDir: true,
    assetsInlineLimit: 0, // the content security policy allows no data: URL
    reportCompressedSize: false,
    license: { fileName: "licenses.md" },
  },
  // `npm run dev` works against `stride dev`.
  server: { proxy: { "/v1": { target: "http://127.0.0.1:8480", changeOrigin: false } } },
});
