from django.db import migrations, models

import slides.sort_keys


class Migration(migrations.Migration):
    dependencies = [("slides", "0004_slide_case_index")]

    operations = [
        migrations.RemoveIndex(model_name="case", name="slides_case_project_23a052_idx"),
        *(
            migrations.AddField(
                model_name=model,
                name="sort_key",
                field=slides.sort_keys.SortKeyField(default="", editable=False),
            )
            for model in ("case", "patient")
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                fields=["project", "sort_key", "name", "id", "site", "diagnosis", "patient"],
                name="case_list_order",
            ),
        ),
    ]
