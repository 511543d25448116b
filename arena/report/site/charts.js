// Each chart is drawn twice, for a wide screen and for a phone.
"use strict";

Arena.views.charts = ({ profile }) => {
  const charts = Arena.run.charts[profile];
  const picture = ({ wide, narrow, words }) => el("picture", null,
    el("source", { media: "(max-width: 760px)", srcset: narrow }), el("img", { src: wide, alt: words }));
  return [el("h1", null, "Charts"), charts.length ? charts.map(picture) : lead("Charts compare the items that everybody passed, and there are none.")];
};
