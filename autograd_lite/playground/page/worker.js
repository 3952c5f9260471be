// Runs this package under Pyodide, in a worker so that the page never waits for it.
// It uses no Blob, because Safari cannot read one in a worker that came from a data: address.

function bytesOf(base64) {
  const text = atob(base64);
  return new Uint8Array(text.length).map((_, k) => text.charCodeAt(k));
}

// A source is a file's address on the CDN, or else the file itself, gzipped and in base64.
async function download(source) {
  if (!source.includes("://")) {
    const packed = new Response(bytesOf(source)).body;
    return new Response(packed.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  }
  const response = await fetch(source);
  if (!response.ok) throw new Error(`${source} answered ${response.status}`);
  return response.arrayBuffer();
}

async function start({ sources, archive }) {
  // Pyodide waits for ever if a download fails, so everything is fetched here and handed to it.
  const fetched = async ([name, source]) => [name, await download(source)];
  const files = Object.fromEntries(await Promise.all(Object.entries(sources).map(fetched)));
  self.fetch = async (address) => {
    const headers = { "Content-Type": "application/wasm" };
    return new Response(files[String(address).split("/").pop()], { headers });
  };
  const load = (name) => {
    const code = new TextDecoder().decode(files[name]);
    return import(`data:text/javascript;charset=utf-8,${encodeURIComponent(code)}`);
  };

  const graphviz = await (await load("dist/viz.js")).instance();
  const { loadPyodide } = await load("pyodide.mjs");
  const createPyodideModule = (await load("pyodide.asm.mjs")).default;
  const python = await loadPyodide({ indexURL: "file:///", createPyodideModule });
  python.unpackArchive(bytesOf(archive), "zip");
  const answers = python.pyimport("autograd_lite.playground.answers");
  answers.lay_out_with((dot) => graphviz.renderString(dot, { format: "svg" }));
  return answers.answer_json;
}

let answer;
self.onmessage = async ({ data }) => {
  try {
    if (answer) return self.postMessage({ text: answer(data) });
    answer = await start(data);
    self.postMessage({});
  } catch (error) {
    self.postMessage({ failure: error.message.slice(-200) });
  }
};
