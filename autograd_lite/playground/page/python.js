// The two ways to reach Python. Each is an async function from a request's JSON to the answer's.

import { element } from "../../stepper/page/dom.js";

const PATIENCE = 20000; // milliseconds for one answer

async function askServer(body) {
  const response = await fetch("answer", { method: "POST", body }).catch(() => {
    throw new Error(
      `The server has stopped. To go on, run autograd-lite play --port ${location.port}`,
    );
  });
  if (response.status === 413) throw new Error("That is too large for the playground");
  if (!response.ok) throw new Error(`The server refused the request: ${response.statusText}`);
  return response.text();
}

function loadPackedRuntime(name) {
  return new Promise((resolve, reject) => {
    const onload = () => resolve(window.packedRuntime);
    const onerror = () => reject(new Error(`${name} is not beside this page`));
    document.head.append(element("script", { src: name, onload, onerror }));
  });
}

function sendToWorker(worker, message) {
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) =>
      "failure" in data ? reject(new Error(data.failure)) : resolve(data.text);
    worker.onerror = () => reject(new Error("this browser could not run it"));
    worker.postMessage(message);
  });
}

async function startWorker({ worker: code, archive, sources, script }) {
  // From a file: page, Chromium starts a module worker only from a data: address.
  const worker = new Worker(`data:text/javascript,${encodeURIComponent(code)}`, { type: "module" });
  await sendToWorker(worker, { archive, sources: sources ?? (await loadPackedRuntime(script)) });
  return worker;
}

export class Python {
  constructor(settings) {
    this.settings = settings;
    this.started = settings.worker ? startWorker(settings) : Promise.resolve(null);
    this.last = Promise.resolve();
  }

  // Requests are answered one at a time, in order. A failure comes back as the answer's `error`.
  ask(request) {
    const text = JSON.stringify(request);
    this.last = this.last
      .then(async () => JSON.parse(await this.send(text)))
      .catch((error) => ({ error: { cause: error.message } }));
    return this.last;
  }

  async send(text) {
    const worker = await this.started.catch(() => {
      throw new Error("Python could not be loaded, so nothing new can be worked out");
    });
    if (!worker) return askServer(text);
    let timer;
    const gaveUp = new Promise((_, reject) => {
      timer = setTimeout(() => {
        worker.terminate();
        this.started = startWorker(this.settings);
        reject(new Error("That took too long. Try a smaller formula"));
      }, PATIENCE);
    });
    return Promise.race([sendToWorker(worker, text), gaveUp]).finally(() => clearTimeout(timer));
  }
}
