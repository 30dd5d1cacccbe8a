# ruff: noqa: E501
"""Small made-up packs in their publishers' layouts, and a server to download them from.

The names are mostly real, so that they link to the taxonomy, but the ranges are invented. The `packs_dir`
fixture is a data folder with all of them installed, and `install_packs` fills any other.
"""

import json
import threading
import zlib
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote
from zipfile import ZipFile, ZipInfo

from retrieval.sources.packs.catalogue import CATALOGUE
from retrieval.sources.packs.install import install
from retrieval.sources.packs.store import open_packs

AMPHIBIANS = """\
order;family;genus;species;common_name;gaa_name;synonymies;iucn;isocc;intro_isocc;notes
Anura;Ranidae;Rana;catesbeiana;Bullfrog, Rana mugidora (Spanish);Lithobates catesbeianus;;Least Concern (LC);US,CA,FR;FR;"
Anura;Bufonidae;Incilius;periglenes;Golden Toad;;Bufo periglenes;Extinct (EX);CR;;
Anura;Bufonidae;Bufo;fictus;Storybook Toad;;;Endangered (EN) - Provisional;NA,,ES;;
Anura;Bufonidae;Zorbophryne;prima;;;Bufo zorbus;;PE;;
""".replace(";", "\t")
MAMMALS = """\
id,sciName,order,family,mainCommonName,otherCommonNames,countryDistribution,subregionDistribution,iucnStatus,\
extinct,domestic,subspecies,nominalNames,MSW3_sciName
1,Panthera_uncia,Carnivora,Felidae,Snow Leopard,Ghost Pard|Chile|Winter,Kazakhstan|Nepal|Myanmar?,NA,VU,0,0,NA,NA,Uncia_uncia
2,Alces_alces,Artiodactyla,Cervidae,Moose,Lion,Sweden|United States|Prince Edward Islands,"USA(AK, ME?)",LC,0,0,\
"_A. a. alces_ (Linnaeus); _A. a. americanus_ (Clinton)","alces (Linnaeus)|americanus (Clinton)|fictus Zorb, 1900",Alces_alces
3,Canis_familiaris,Carnivora,Canidae,Domestic Dog,NA,Domesticated,NA,NE,0,1,NA,NA,NA
4,Canis_lupus,Carnivora,Canidae,Gray Wolf,NA,Spain,NA,LC,0,0,NA,NA,Canis_lupus
5,Thylacinus_cynocephalus,Dasyuromorphia,Thylacinidae,Thylacine,NA,Australia,NA,NE,1,0,NA,NA,NA
6,Chinchilla_laniger,Rodentia,Chinchillidae,NA,NA,Chile,NA,EN (as Chinchilla zorba),0,0,NA,NA,NA
"""
BIRDS = """\
Taxon_rank|Order|Family|Scientific_name|English_name_AviList|Range|Extinct_or_possibly_extinct|IUCN_Red_List_Category|Protonym
family|Strigiformes|Tytonidae|Tytonidae|||||
species|Strigiformes|Tytonidae|Tyto alba|Western Barn Owl|||LC|Strix alba
subspecies|Strigiformes|Tytonidae|Tyto alba alba||Spain and Portugal|||Strix alba
subspecies|Strigiformes|Tytonidae|Tyto alba zorbensis||Madagascar|||
species|Psittaciformes|Strigopidae|Strigops habroptilus|Kakapo|New Zealand||CR|
species|Accipitriformes|Accipitridae|Tachyspiza badia|Shikra|India||LC|
species|Apterygiformes|Apterygidae|Apteryx maxima|Great Spotted Kiwi|New Zealand||VU|
species|Columbiformes|Columbidae|Raphus cucullatus|Dodo|formerly Mauritius|Extinct||
"""
PLANT_NAMES = """\
plant_name_id|taxon_status|family|species|infraspecies|taxon_name|accepted_plant_name_id|parent_plant_name_id|\
lifeform_description|remarks
1|Accepted|Poaceae|||Poa|1|||
2|Accepted|Poaceae|annua||Poa annua|2|1|annual|"
3|Synonym|Poaceae|zorba||Aira zorba|2|||
4|Accepted|Poaceae|ficta||Poa ficta|4|1|perennial|
5|Illegitimate|Poaceae|zorba||Aira zorba|4|||
6|Misapplied|Poaceae|erronea||Poa erronea|4|||
7|Accepted|Clethraceae|arborea||Clethra arborea|7||shrub or tree|
8|Accepted|Poaceae|ficta|minor|Poa ficta var. minor|8|4||
"""
PLANT_AREAS = """\
plant_name_id|area_code_l3|area|introduced|extinct|location_doubtful
2|SPA|Spain|0|0|0
2|CNY|Canary Is.|1|0|0
2|VER|Vermont|1|0|0
2|BLT|Baltic States|0|0|0
2|MXN|Mexico Northwest|1|0|0
4|SPA|Spain|0|0|0
4|CNY|Canary Is.|0|1|0
4|PER|Peru|0|1|0
4|BOL|Bolivia|0|0|1
7|CNY|Canary Is.|1|0|0
"""
LEVEL_4 = """\
L4 code*L4 country*L3 code*L4 ISOcode
SPA-AN*Andorra*SPA*AD
SPA-SP*Spain*SPA*ES
CNY-OO*Canary Is.*CNY*ES
VER-OO*Vermont*VER*US
BLT-ES*Estonia*BLT*EE
BLT-LA*Latvia*BLT*RU
MXN-SO*Sonora*MXN*MX
MXN-SI*Sinaloa*MXN*MX
PER-OO*Perú*PER*PE
BOL-OO*Bolivia*BOL*BO
"""
INTRODUCED = """\
species,scientificName,kingdom,class,family,countryCode_alpha2,isInvasive
Lithobates catesbeianus,"Lithobates catesbeianus (Shaw, 1802)",Animalia,Amphibia,Ranidae,IT,Invasive
Rana catesbeiana,Rana catesbeiana,Animalia,Amphibia,Ranidae,NA,NULL
Canis lupus,"Canis lupus familiaris Linnaeus, 1758",Animalia,Mammalia,Canidae,FJ,NULL
Aira zorba,Aira zorba L.,Plantae,Liliopsida,Poaceae,NZ,NULL
Acer saccharumm,Acer saccharumm,Plantae,Magnoliopsida,Sapindaceae,JP,NULL
Quercus,Quercus L.,Plantae,Magnoliopsida,Fagaceae,JP,NULL
"""
TREES = """\
Latin Name,Common Name,Reference,SHP/*
Acer saccharum,sugar maple,Little (1971),maple
Pinus palustris,longleaf pine,Little (1971),pine
"""
SPANISH = {"Panthera uncia": "Leopardo de las nieves", "Iguana iguana": "Iguana verde", "Engine": "Motor"}
FISHES = {
    "taxamatch": "SpecCode,SynGenus,SynSpecies,Status;1,Salmo,trutta,accepted name;1,Trutta,zorba,synonym;"
    "2,Salmo,fictus,accepted name;2,Salmo,dubius,ambiguous synonym;0,Salmo,novus,Accepted name",
    "countref": "C_Code,PAESE,ISO2Alpha;a,Norway,NO;b,Canada,CA;c,Chile,CL;d,Kenya,KE;e,Peru,PE;f,Tahiti,;g,Japan,JP",
    "countfao": "SpecCode,C_Code,AreaCode;1,a,5;1,b,2;1,c,3;1,d,1;1,e,3;1,g,4;2,f,6",
    "faoareas": "SpecCode,AreaCode,Status;1,5,native;1,4,questionable",
    "countrysubref": "CSub_Code,C_Code,CountrySub;CA-1,b,Ontario;CA-YT,b,Yukon;CA-AB,b,Alberta",
    "countrysub": "SpecCode,C_Code,CSub_Code,Status,CurrentPresence;1,b,CA-1,native,present;"
    "1,b,CA-YT,extirpated,absent;1,b,CA-AB,misidentification,absent",
    "intrcase": "SpecCode,C_Code_To,C_Code_From,Estabwild,Invasive;1,c,a,not established,0;1,c,a,established,-1;"
    "1,d,a,not established,0;1,e,a,unknown,0",
}


def tree_map(*boxes):
    """A map of Little's. Each box is its west, south, east and north edges, and its code."""
    features = [
        {
            "properties": {"CODE": code},
            "geometry": {"type": "Polygon", "coordinates": [[[w, s], [e, s], [e, n], [w, n], [w, s]]]},
        }
        for w, s, e, n, code in boxes
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


def write_mammals(folder, table=MAMMALS, version="v9.1"):
    with ZipFile(folder / "MDD.zip", "w") as archive:
        archive.writestr(ZipInfo(f"MDD/Species_Syn_{version}.csv"), "other,columns\n")
        archive.writestr(ZipInfo(f"MDD/MDD_{version}_6species.csv"), table)


def write_mirror(folder):
    """Write every pack's files, as a mirror has them."""
    import pyarrow.csv
    import pyarrow.parquet
    from openpyxl import Workbook

    folder.mkdir(exist_ok=True)
    texts = {
        "amphibians": AMPHIBIANS,
        "introduced": INTRODUCED,
        "us-trees": TREES,
        "spanish": json.dumps(SPANISH),
    }
    for name, text in texts.items():
        (folder / CATALOGUE[name].files[0].name).write_text(text, "utf-8")
    # Most of Iowa and a part of Minnesota, less a hole around Story County.
    (folder / "maple.geojson").write_text(tree_map((-95, 41, -92, 44.5, 1), (-94, 41.7, -93, 42.4, 0)))
    (folder / "tblLevel4.txt").write_text(LEVEL_4, "latin-1")
    write_mammals(folder)
    with ZipFile(folder / "wcvp.zip", "w") as archive:
        archive.writestr("wcvp_names.csv", PLANT_NAMES)
        archive.writestr(ZipInfo("wcvp_distribution.csv", (2026, 5, 28, 0, 0, 0)), PLANT_AREAS)
    workbook = Workbook()
    for row in BIRDS.splitlines():
        workbook.active.append([cell or None for cell in row.split("|")])
    workbook.save(folder / CATALOGUE["birds"].files[0].name)
    for name, rows in FISHES.items():
        table = pyarrow.csv.read_csv(pyarrow.py_buffer(rows.replace(";", "\n").encode()))
        pyarrow.parquet.write_table(table, folder / f"{name}.parquet")
    return folder


def unchecked(name):
    """A pack's entry without its checksums, which no made-up file has."""
    return replace(CATALOGUE[name], files=tuple(replace(file, checksum="") for file in CATALOGUE[name].files))


def install_packs(data_dir, mirror, *names):
    """Install the named packs, or all of them, from a folder that `write_mirror` filled."""
    for name in names or CATALOGUE:
        install(open_packs(data_dir), unchecked(name), str(mirror))
    return data_dir


class MirrorServer(ThreadingHTTPServer):
    """Serves a folder on loopback, with ranges. `requests` has each one's file name and first byte.

    A reply breaks off after `most_bytes`. While `is_open` is clear, it stalls there instead.
    """

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}"
        self.requests, self.most_bytes, self.is_open = [], None, threading.Event()
        self.is_open.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.is_open.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, name = self.server, unquote(self.path[1:])
        if not (server.folder / name).is_file():
            server.requests.append((name, 0))
            return self.send_error(404)
        body = (server.folder / name).read_bytes()
        tag = f'"{zlib.crc32(body)}"'
        resumes = "Range" in self.headers and self.headers.get("If-Range", tag) == tag
        start = int(self.headers["Range"].strip("bytes=-")) if resumes else 0
        server.requests.append((name, start))
        self.send_response(206 if resumes else 200)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(body) - start))
        if resumes:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.end_headers()
        self.wfile.write(body[start:][: server.most_bytes])
        self.wfile.flush()
        return server.is_open.wait(30)

    def log_message(self, *_):
        pass
