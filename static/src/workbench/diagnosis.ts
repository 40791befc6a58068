import { api } from "../lib/api";
import { find } from "../lib/dom";
import { invite } from "../lib/invite";
import { onPress, showProblem, toast } from "../lib/toast";

export function addDiagnosis(): void {
  const diagnosis = find<HTMLSelectElement>("#diagnosis");
  const caseUrl = `/api/cases/${diagnosis.dataset.case}/`;
  let savedDiagnosis = diagnosis.value;
  diagnosis.addEventListener("change", async () => {
    try {
      await api("PATCH", caseUrl, { diagnosis: diagnosis.value || null });
      savedDiagnosis = diagnosis.value;
      toast("Diagnosis saved.");
    } catch (error) {
      diagnosis.value = savedDiagnosis;
      showProblem(error);
    }
  });

  onPress(find("#teach"), async () => {
    await api("POST", `${caseUrl}teach/`);
    await invite("trainee");
  });
}
