import type { Geometry } from "geojson";

/** What `/api/cases/<id>/measurements/` answers. */
export interface Values {
  breslow: Measured | null;
  t_category: string | null;
  margins: Clearance[];
  mitoses: Count | null;
  thicknesses: Measured[];
  clearances: Clearance[];
  counts: Count[];
  findings: Record<string, { value: string | null; by: string | null }>;
  no_mitoses_by: string | null;
  has_tumour_marks: boolean;
  problems: { slide: string; shape: string | null; message: string; needs_scale: boolean }[];
  warnings: string[];
}

export interface Measured {
  text: string;
  slide: string;
  slide_name: string;
  shape: string | null;
  by: string[];
  bounds: [number, number, number, number] | null;
}

export interface Clearance extends Measured {
  title: string;
}

export interface Count extends Measured {
  region: Geometry | null;
  notes: string[];
}
