// Landscapes that are uploaded or fetched.

import { job, post } from "./api.js";
import { byId, choose, fillList } from "./dom.js";
import { form } from "./forecast_form.js";
import { checkForm, chooseFile, listFiles, onUpload, readForm } from "./forms.js";
import { action } from "./messages.js";
import { inLikelyZone, nowIn, setStart } from "./start_time.js";

const RASTER = /\.(tiff?|asc|bil|hgt|jp2)$/i;
const ELEVATION = /(elev|dem|dtm)[^/]*$/i;

function useUpload({ landscapes }) {
  const whole = landscapes.filter((path) => !RASTER.test(path));
  const terrain = landscapes.filter((path) => ELEVATION.test(path));
  const likely = [whole, terrain, landscapes].find((paths) => paths.length);
  if (likely.length !== 1) {
    throw new Error(
      `This upload holds ${landscapes.length} landscapes or rasters. Choose one in the list.`,
    );
  }
  chooseFile(form.landscape, likely[0]);
}

async function fetchPlace(event) {
  event.preventDefault();
  checkForm(event.target);
  byId("fetch-dialog").close();
  const request = readForm(event.target);
  const { landscape, weather, warnings } = await job("fetch", request);
  await listFiles();
  const span = weather && (await post("weather", { file: weather }));
  const zone = span ? inLikelyZone(span.last).zone : form.timezone.value;
  setStart({ clock: request.day ? `${request.day}T12:00` : nowIn(zone), zone }, landscape);
  if (weather) choose("-weather", "file");
  form["weather.file"].value = "";
  chooseFile(form.landscape, landscape);
  fillList("fetch-warnings", warnings);
}

export function setUpLandscapes() {
  onUpload(byId("landscape-files"), useUpload);
  onUpload(byId("landscape-folder"), useUpload);
  onUpload(byId("more-layers"), () => {});
  byId("open-fetch").onclick = () => byId("fetch-dialog").showModal();
  byId("close-fetch").onclick = () => byId("fetch-dialog").close();
  byId("fetch-form").onsubmit = action(fetchPlace);
}
